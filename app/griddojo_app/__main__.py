from griddojo_app.cli import main

main()
