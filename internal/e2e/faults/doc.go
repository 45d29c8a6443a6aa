// Package faults tests that yoke survives what breaks around it: killed
// processes, dropped sockets, broken tabs, a bad disk, and inputs past its limits.
package faults
