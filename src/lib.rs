//! A software OpenGL for old programs.
