"""How sagas are put to people, in the dashboard and in the terminal alike. It needs no extra."""
