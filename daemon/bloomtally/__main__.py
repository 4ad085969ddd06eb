from bloomtally.cli import main

main()
