from inturn.cli.main import main

main()
