"""Operations on a data folder: status, diff, check, remove, restore and compact."""
