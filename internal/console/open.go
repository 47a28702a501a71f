package console

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Open shows a link in the user's browser. Call the function that it returns when the console ends.
func Open(link string) (remove func(), err error) { return open(link, startBrowser) }

// open passes the browser a private file that leads to the link, since every user
// of a computer can read a process's arguments.
func open(link string, start func(file string) error) (remove func(), err error) {
	dir, err := os.MkdirTemp("", "eksward-console-")
	if err != nil {
		return nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) } // a key that is left behind opens nothing
	file, link := filepath.Join(dir, "open.html"), html.EscapeString(link)
	page := `<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url=` + link + `">` +
		`<title>eksward</title><a href="` + link + `">Open the eksward console</a>`
	if err = os.WriteFile(file, []byte(page), 0o600); err == nil {
		err = start(file)
	}
	if err != nil {
		remove()
		return nil, err
	}
	return remove, nil
}

func startBrowser(file string) error {
	command := exec.Command("xdg-open", file)
	switch runtime.GOOS {
	case "darwin":
		command = exec.Command("open", file)
	case "windows":
		command = exec.Command("rundll32", "url.dll,FileProtocolHandler", file)
	}
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // the link is printed whether or not this works
	return nil
}
