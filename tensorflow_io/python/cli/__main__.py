from tensorflow_io.python.cli import main

main()
