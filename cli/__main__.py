from caltrop_cli.main import main

main()
