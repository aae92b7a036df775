from textcnn_cli.app import main

main()
