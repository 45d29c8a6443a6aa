package cdp

import "yoke/internal/port"

// pressed acts on a button that the person pressed in yoke's screen, as if it were the overlay's.
func (b *Browser) pressed(press port.PressParams) {
	t := lookup(b, b.tabs, press.TargetID)
	switch signal := (Signal{Kind: SignalKind(press.Button)}); {
	case t == nil || t.Presence() == Idle:
	case press.Button == port.Resume:
		t.signal(signal)
	default:
		t.personActed(signal)
	}
}
