"""The part of the template that serves HTTP: a function, its URL, and who may call it."""

from inturn.deploy.access import add_managed_policy
from inturn.deploy.parts import Fragment, Template, allow, arn, get, ref, sub
from inturn.engines.aws.environment import HTTP_APP_VARIABLE, TOKEN_SECRET

# Room for the API's longest wait of 60 seconds, and 30 more to confirm the message after it.
TIMEOUT_SECONDS = 100


def add_front(stack: Template, env: Fragment) -> None:
    options = stack.options
    own = {HTTP_APP_VARIABLE: options.http} if isinstance(options.http, str) else {}
    stack.app_function(
        "Http",
        "inturn.lambdas.front.handler",
        timeout=TIMEOUT_SECONDS,
        memory=options.memory,
        env=env | own | {"INTURN_STORE": sub("aws://${AWS::StackName}")},
        reads_token=True,
    )
    stack.callers.append("Http")
    has_token = TOKEN_SECRET in options.secrets
    auth = "NONE" if has_token else "AWS_IAM"
    stack.add("HttpUrl", "Lambda::Url", {"TargetFunctionArn": arn("HttpFunction"), "AuthType": auth})
    stack.outputs["HttpUrl"] = get("HttpUrl", "FunctionUrl")
    # Lambda asks for both actions. The condition on the second keeps callers from invoking the function directly.
    if has_token:
        anyone = {"FunctionName": ref("HttpFunction"), "Principal": "*"}
        url = {"Action": "lambda:InvokeFunctionUrl", "FunctionUrlAuthType": auth}
        invoke = {"Action": "lambda:InvokeFunction", "InvokedViaFunctionUrl": True}
        stack.add("HttpUrlPermission", "Lambda::Permission", anyone | url)
        stack.add("HttpInvokePermission", "Lambda::Permission", anyone | invoke)
    else:
        conditions: Fragment = {
            "InvokeFunctionUrl": {"StringEquals": {"lambda:FunctionUrlAuthType": auth}},
            "InvokeFunction": {"Bool": {"lambda:InvokedViaFunctionUrl": "true"}},
        }
        statements = [
            allow("lambda", action, arn("HttpFunction"), Condition=condition)
            for action, condition in conditions.items()
        ]
        add_managed_policy(stack, "HttpPolicy", statements)
