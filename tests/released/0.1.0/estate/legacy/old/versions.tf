terraform {
  required_version = ">= 1.6.0"

  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.0"
    }
    gone = {
      source  = "hashicorp/gone"
      version = "~> 1.0"
    }
  }
}
