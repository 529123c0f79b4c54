//! The syntax of the xfm language.
