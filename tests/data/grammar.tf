# Every construct of the native syntax, as raw material for mutants.
terraform {
  required_version = ">= 1.8.0" // why
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 5.0" }
    b = {
      "source" : "acme/b"
      configuration_aliases = [b.west]
    }
  }
}

variable plain { default = 1.5e3 }

locals {
  names   = [for k, v in var.things : upper("${k}-${v.name}") if v.on && !v.off]
  groups  = { for s in local.all : s.kind => s.id... }
  first   = aws_instance.web.*.id[0]
  second  = aws_instance.web[*].disks.0.size
  sum     = (1 + -2) * 3 % 4 >= 5 ? "yes\n\u00e9" : null
  spread  = merge({ (var.key) = 1 }, local.maps...)
  arn     = provider::aws::arn_parse(/* inline */ var.arn).account_id
  escaped = "$${kept} %%{kept} 100% ${~ var.x ~} %{if var.a}a%{else}b%{endif}"
  empty   = {}
  list = [
    "a", # first
    ["b", 2],
  ]
  script = <<-EOT
    echo "${join(",", ["a", "b"])}" $HOME \n
    %{~ for line in local.lines ~}
    ${line}
    %{~ endfor ~}
  EOT
}

resource "aws_iam_policy" "read" {
  policy = jsonencode({
    Statement = [{ Effect = "Allow", Action = ["s3:Get*"] }]
    Note      = <<NOTE
plain
NOTE
  })
  dynamic "rule" {
    for_each = var.rules["a"]
    content {}
  }
}
