"""The subcommands of `griddojo`. Each imports what it needs when it runs, so that the others stay quick."""
