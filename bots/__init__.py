"""One adapter per chat platform. Import one only when its platform is configured: the SDKs are heavy."""
