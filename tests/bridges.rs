//! The launchers' bridges, replayed call for call, and the checks that the game and its mods make at start.
