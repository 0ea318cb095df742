rule_files: [../../helm/files/alerts/webhooks.yaml]
tests:
  - name: one burst of 16, in a series that was shown at zero once
    interval: 1m
    input_series:
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", policy="closed", kind="admission", webhook="policy.example.com", reason="timeout"}
        values: _x5 0 16x20
    alert_rule_test:
      - {alertname: KubelogWebhookFailingClosed, eval_time: 5m, exp_alerts: []}
      - {alertname: KubelogWebhookFailingClosed, eval_time: 20m, exp_alerts: []}
      - alertname: KubelogWebhookFailingClosed
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, webhook: policy.example.com, reason: timeout}
            exp_annotations:
              summary: An admission webhook failed, and requests were rejected.
              description: The apiserver on cp1 rejected requests because webhook policy.example.com failed (timeout).
              runbook_url: docs/runbooks.md#kubelogwebhookfailingclosed

  - name: one burst, then failures that keep coming
    interval: 1m
    input_series:
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", policy="closed", kind="admission", webhook="policy.example.com", reason="timeout"}
        values: 0 16x18 16+2x10
    alert_rule_test:
      - {alertname: KubelogWebhookBlockingRequests, eval_time: 4m, exp_alerts: []}
      - {alertname: KubelogWebhookBlockingRequests, eval_time: 8m, exp_alerts: []}
      - alertname: KubelogWebhookBlockingRequests
        eval_time: 28m
        exp_alerts:
          - exp_labels: {severity: critical, instance: cp1, webhook: policy.example.com, reason: timeout}
            exp_annotations:
              summary: An admission webhook keeps failing, and requests are being rejected.
              description: The apiserver on cp1 keeps rejecting requests because webhook policy.example.com is failing (timeout).
              runbook_url: docs/runbooks.md#kubelogwebhookblockingrequests

  - name: one burst of 16, in a series that was shown at zero once
    interval: 1m
    input_series:
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", policy="open", kind="admission", webhook="policy.example.com", reason="timeout"}
        values: _x5 0 16x20
    alert_rule_test:
      - {alertname: KubelogWebhookFailingOpen, eval_time: 5m, exp_alerts: []}
      - {alertname: KubelogWebhookFailingOpen, eval_time: 20m, exp_alerts: []}
      - alertname: KubelogWebhookFailingOpen
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, webhook: policy.example.com, reason: timeout}
            exp_annotations:
              summary: An admission webhook failed, and its policy was skipped.
              description: The apiserver on cp1 admitted requests unchecked because webhook policy.example.com failed (timeout).
              runbook_url: docs/runbooks.md#kubelogwebhookfailingopen

  - name: a conversion webhook, and the scheduler's calls to the apiserver
    interval: 1m
    input_series:
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", kind="conversion", webhook="Widget.example.com", reason="tls"}
        values: 0+5x20
      - series: kubelog_webhook_failures_total{job="kubelog-exporter", instance="cp1", kind="authentication", webhook="apiserver", reason="timeout"}
        values: 0+5x20
    alert_rule_test:
      - {alertname: KubelogWebhookFailing, eval_time: 5m, exp_alerts: []}
      - alertname: KubelogWebhookFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, kind: conversion, webhook: Widget.example.com, reason: tls}
            exp_annotations:
              summary: A conversion, authentication, authorization or audit webhook keeps failing.
              description: Calls from cp1 to the conversion webhook Widget.example.com keep failing (tls).
              runbook_url: docs/runbooks.md#kubelogwebhookfailing

  - name: a few impatient clients, then many
    interval: 1m
    input_series:
      - series: kubelog_webhook_cancellations_total{job="kubelog-exporter", instance="cp1", webhook="policy.example.com"}
        values: 0+1x19 20+6x20
    alert_rule_test:
      - {alertname: KubelogWebhookOutlastingClients, eval_time: 19m, exp_alerts: []}
      - alertname: KubelogWebhookOutlastingClients
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp1, webhook: policy.example.com}
            exp_annotations:
              summary: Clients keep giving up while an admission webhook is called.
              description: Clients of the apiserver on cp1 gave up on 30 calls to webhook policy.example.com in 5 minutes.
              runbook_url: docs/runbooks.md#kubelogwebhookoutlastingclients
