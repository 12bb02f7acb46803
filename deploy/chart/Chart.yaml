apiVersion: v2
name: throng
description: A crowd of persona-driven agents that tests your app and reports each bug once
type: application
version: 0.1.0
appVersion: 0.1.0
# The first release whose disruption budgets let unhealthy pods be evicted.
kubeVersion: ">=1.27.0-0"
