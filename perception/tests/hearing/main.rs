mod files;
mod microphone;
