module "vpc" {
  source  = "acme/vpc/aws"
  version = "~> 2.0"
}

module "vault" {
  source = "s3::https://s3.example.com/acme/vault.zip"
}
