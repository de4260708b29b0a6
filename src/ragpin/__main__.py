from ragpin.cli import main

main()
