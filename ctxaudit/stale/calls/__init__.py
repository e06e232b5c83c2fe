"""Works out what a call is meant to do, whatever form it takes: a named tool, SQL, HTTP or a shell command."""
