module "vpc" {
  source  = "acme/vpc/aws"
  version = "1.0.0"
}

module "net" {
  source = "git::https://git.example.com/net?ref=v1.0.0"
}
