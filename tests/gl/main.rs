//! Tests through the GL interface, a module a topic.

mod capture;
mod osmesa;
mod vertices;
