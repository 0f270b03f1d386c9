from symreg.cli import main

raise SystemExit(main())
