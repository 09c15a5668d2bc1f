from ssm_local.cli import main

main()
