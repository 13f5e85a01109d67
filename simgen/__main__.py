from simgen.cli import main

main(prog_name="simgen")
