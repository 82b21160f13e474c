mod catalog;
mod share;
