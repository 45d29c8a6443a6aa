package tui

// paneID names a pane.
type paneID int

const (
	chatPane paneID = iota
	planPane
	actionsPane
	tracePane
	pagePane
	consolePane
	networkPane
	paneCount
)

func (id paneID) String() string {
	return [paneCount]string{"Chat", "Plan", "Actions", "Trace", "Page", "Console", "Network"}[id]
}

type rect struct{ x, y, width, height int }

func (r rect) empty() bool { return r.width <= 0 || r.height <= 0 }

func (r rect) contains(x, y int) bool {
	return x >= r.x && x < r.x+r.width && y >= r.y && y < r.y+r.height
}

// inner is the room for text inside a frame.
func (r rect) inner() rect {
	return rect{r.x + frameWidth/2, r.y + 1, max(r.width-frameWidth, 0), max(r.height-frameHeight, 0)}
}

const (
	frameWidth  = 4 // two borders and their padding
	frameHeight = 2

	wideFrom     = 100 // columns at which the panes stand side by side
	tallFrom     = 20  // rows that the side panes need
	framedFrom   = 12  // rows below which the input loses its frame
	minPaneRows  = frameHeight + 1
	maxInputRows = 8
)

// needs is what the screen would like to show.
type needs struct {
	width, height int
	front         paneID // the pane shown when there is room for only one
	zoom, picture bool
	logs          bool // the console and the network
	planSteps     int
	inputRows     int
	bannerRows    int // the card, or the line about the run
}

// layout says where everything goes. A hidden part has an empty rect.
type layout struct {
	header, banner, input, status rect
	panes                         [paneCount]rect
	tabbed, framedInput           bool
}

// arrange gives rows to the header, the status line and the input first, then
// to the banner, and what remains to the panes.
func arrange(n needs) layout {
	l := layout{framedInput: n.height >= framedFrom}
	free := n.height
	take := func(rows int) int {
		rows = max(min(rows, free), 0)
		free -= rows
		return rows
	}
	inputRows := max(min(n.inputRows, maxInputRows, n.height/4), 1)
	if l.framedInput {
		inputRows += frameHeight
	}
	input, header, status := take(inputRows), take(1), take(1)
	banner := take(n.bannerRows)
	body := rect{0, header, n.width, free}

	l.header = rect{0, 0, n.width, header}
	l.banner = rect{0, header + free, n.width, banner}
	l.input = rect{0, header + free + banner, n.width, input}
	l.status = rect{0, n.height - status, n.width, status}

	var logs int
	if n.logs {
		logs = body.height / 3
	}
	l.tabbed = n.zoom || n.width < wideFrom || n.height < tallFrom || body.height-logs < 4*minPaneRows
	if l.tabbed {
		l.panes[n.front] = body
		return l
	}
	body.height -= logs
	l.panes[consolePane] = rect{0, body.y + body.height, n.width / 2, logs}
	l.panes[networkPane] = rect{n.width / 2, body.y + body.height, n.width - n.width/2, logs}

	side := min(max(n.width*2/5, 42), 72)
	l.panes[chatPane] = rect{0, body.y, n.width - side, body.height}

	var rows [paneCount]int
	rest := body.height
	if n.picture {
		// A cell is about twice as tall as it is wide, and a page about 16 by 10.
		rows[pagePane] = min((side-frameWidth)*5/16+frameHeight, rest-3*minPaneRows, rest/2)
		rest -= rows[pagePane]
	}
	rows[planPane] = min(max(n.planSteps, 1)+frameHeight, max(rest/3, minPaneRows))
	rest -= rows[planPane]
	rows[tracePane] = max(rest*2/5, minPaneRows)
	rows[actionsPane] = rest - rows[tracePane]

	y := body.y
	for id := planPane; id <= pagePane; id++ {
		l.panes[id] = rect{n.width - side, y, side, rows[id]}
		y += rows[id]
	}
	return l
}
