# Deploys what `inturn template --output build` wrote, and lets one of your roles call it.

variable "artifacts" {
  description = "A bucket of yours, in the stack's region"
  type        = string
}

variable "caller_role" {
  description = "The name of the role that your site runs with"
  type        = string
}

# New content needs a new key, or CloudFormation sees no change.
resource "aws_s3_object" "built" {
  for_each = toset(["code.zip", "template.json"])
  bucket   = var.artifacts
  key      = "shop/${filesha256("build/${each.key}")}/${each.key}"
  source   = "build/${each.key}"

  # A rollback needs the previous zip, so that is deleted only after the stack's update.
  lifecycle {
    create_before_destroy = true
  }
}

data "aws_s3_bucket" "artifacts" {
  bucket = var.artifacts
}

resource "aws_cloudformation_stack" "shop" {
  name         = "shop"
  template_url = "https://${data.aws_s3_bucket.artifacts.bucket_regional_domain_name}/${aws_s3_object.built["template.json"].key}"
  capabilities = ["CAPABILITY_IAM"]
  parameters = {
    CodeBucket = var.artifacts
    CodeKey    = aws_s3_object.built["code.zip"].key
  }

  # Its queues hold messages that were accepted.
  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_iam_role_policy_attachment" "caller" {
  role       = var.caller_role
  policy_arn = aws_cloudformation_stack.shop.outputs["CallerPolicyArn"]
}

output "inturn_store" {
  value = "aws://${aws_cloudformation_stack.shop.name}"
}
