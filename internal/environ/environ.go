// Package environ lets a setting name an environment variable, so that a secret
// need not stand in a file or on a command line.
package environ

import (
	"cmp"
	"fmt"
	"os"
)

// Expand replaces $NAME and ${NAME}, and $$ with $. A variable that is not set is an error.
func Expand(text string) (expanded string, err error) {
	expanded = os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		value, set := os.LookupEnv(name)
		if !set {
			err = cmp.Or(err, fmt.Errorf("the environment variable %.40s is not set (write $$ for a dollar sign)", name))
		}
		return value
	})
	return expanded, err
}
