from sqlad.cli import main

main(prog_name="sqlad")
