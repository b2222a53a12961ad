"""A CDK app that deploys what `inturn template --output build` wrote, and a Lambda function that calls it."""

from aws_cdk import App, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_s3_assets import Asset
from aws_cdk.cloudformation_include import CfnInclude

app = App()

# A stack of its own, since callers find the store by the stack's name and its outputs.
actors = Stack(app, "shop")
code = Asset(actors, "Code", path="build/code.zip")
included = CfnInclude(
    actors,
    "Inturn",
    template_file="build/template.json",
    parameters={"CodeBucket": code.s3_bucket_name, "CodeKey": code.s3_object_key},
)

site = Stack(app, "site")
caller = lambda_.Function(
    site,
    "Caller",
    runtime=lambda_.Runtime.PYTHON_3_13,
    handler="shop.site.handler",
    code=lambda_.Code.from_asset("site"),  # your code, with inturn and the App
    environment={"INTURN_STORE": f"aws://{actors.stack_name}"},
)
assert caller.role
caller.role.add_managed_policy(
    iam.ManagedPolicy.from_managed_policy_arn(site, "CallerPolicy", included.get_resource("CallerPolicy").ref)
)

app.synth()
