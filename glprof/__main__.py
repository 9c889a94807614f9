from glprof.cli import main

main()
