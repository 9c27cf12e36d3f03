//! Tests through the GL interface, a module a topic.

mod vertices;
