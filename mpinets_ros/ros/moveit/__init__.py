"""The planning scene and the checks of MoveIt. Its packages are imported only when used."""
