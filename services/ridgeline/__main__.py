from ridgeline.cli import main

if __name__ == "__main__":  # spawned worker processes import this module too
    main()
