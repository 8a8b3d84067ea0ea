mod config;
pub use config::LogConfig;
