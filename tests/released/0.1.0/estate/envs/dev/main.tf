module "dns" {
  source = "https://files.example.com/dns.zip"
}
