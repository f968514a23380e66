# Puts secrets wherever a configuration can. Each holds "hush", so that one search finds any that is left.

variable "round" {}

variable "db_password" {} # not marked, and given with -var

variable "marked" {
  sensitive = true
  default   = "hush-<Marked>&\"é\\-4471"
}

variable "phrase" {
  sensitive = true
  default   = "hush one hush two hush three hush four hush five hush six hush seven hush eight hush nine hush ten"
}

variable "document" {
  sensitive = true
  default   = "first-hush-line\n  second: hush-line\n"
}

variable "encoded" {
  sensitive = true
  default   = "{\"account\":\"hush-inside-json\"}"
}

locals {
  copy = nonsensitive(var.marked)
}

resource "terraform_data" "marked" {
  # The provider copies these to `output`, unmarked.
  input = { a = var.marked, b = var.document, c = var.encoded, round = var.round }
}

resource "terraform_data" "copies" {
  for_each = toset([local.copy, "plain"])
  input = {
    (local.copy) = var.round
    url          = "https://example.com/${var.round}?q=${urlencode(local.copy)}"
    json         = jsonencode({ deep = [local.copy, var.round] })
    script       = "#!/bin/sh\nlogin ${local.copy}\nstart ${var.round}\n"
  }
}

resource "terraform_data" "named" {
  triggers_replace = {
    password    = "hush-named-${var.round}"
    name        = "readable-${var.round}"
    token_ttl   = var.round
    private_key = "hush-first-${var.round}\nhush-second\n"
    tags        = { ApiToken = "hush-unchanged", Round = var.round }
    url         = "postgres://app:hush-url-${var.round}@db/app"
    user_data   = "#!/bin/sh\nexport DB_PASSWORD=hush-env\nconnect ${var.db_password}\nstart ${var.round}\n"
    values      = yamlencode({ auth = { password = "hush yaml" }, round = var.round })
    args        = ["serve", "--password", "hush-listed-${var.round}", "--port", "808${var.round}"]
    manifest    = yamlencode({ args = ["--api-token", "hush-listed-yaml-${var.round}", "serve"] })
    containers = jsonencode([{
      environment = [{ name = "API_TOKEN", value = "hush-pair-${var.round}" }, { name = "PORT", value = "808${var.round}" }]
    }])
  }
}

resource "terraform_data" "failing" {
  count      = var.round == "2" ? 1 : 0
  depends_on = [terraform_data.marked, terraform_data.copies, terraform_data.named]
  provisioner "local-exec" {
    command = "echo 'The service refused the phrase ${nonsensitive(var.phrase)} today'; exit 1"
  }
}

output "admin_password" {
  value = "hush-output-${var.round}"
}

output "leak" {
  value = local.copy
}
