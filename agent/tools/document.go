package tools

import (
	"context"

	"yoke/cdp"
	"yoke/internal/pdftext"
)

// readDocument returns the whole of what the tab shows as text, be it a page or a PDF.
func (c *call) readDocument(ctx context.Context, links bool) (cdp.Sight, error) {
	sight, err := c.on.Read(ctx, links)
	if err != nil || sight.Page.Type != "application/pdf" {
		return sight, err
	}
	document, err := c.on.Source(ctx, pdftext.MaxBytes)
	if err == nil {
		sight.Text, err = pdftext.Read(ctx, document)
	}
	return sight, err
}
