groups:
  - name: kubelog-webhooks
    rules:
      # The window outlasts `for`, so one short burst fires.
      - alert: KubelogWebhookFailingClosed
        expr: |
          sum by (cluster, instance, webhook, reason) (
            increase(kubelog_webhook_failures_total{job="kubelog-exporter", kind="admission", policy="closed"}[10m])
          ) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An admission webhook failed, and requests were rejected.
          description: >-
            The apiserver on {{ $labels.instance }} rejected requests because webhook
            {{ $labels.webhook }} failed ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogwebhookfailingclosed

      # `for` outlasts the window, so only failures that keep coming page.
      - alert: KubelogWebhookBlockingRequests
        expr: |
          sum by (cluster, instance, webhook, reason) (
            increase(kubelog_webhook_failures_total{job="kubelog-exporter", kind="admission", policy="closed"}[3m])
          ) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: An admission webhook keeps failing, and requests are being rejected.
          description: >-
            The apiserver on {{ $labels.instance }} keeps rejecting requests because webhook
            {{ $labels.webhook }} is failing ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogwebhookblockingrequests

      - alert: KubelogWebhookFailingOpen
        expr: |
          sum by (cluster, instance, webhook, reason) (
            increase(kubelog_webhook_failures_total{job="kubelog-exporter", kind="admission", policy="open"}[10m])
          ) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An admission webhook failed, and its policy was skipped.
          description: >-
            The apiserver on {{ $labels.instance }} admitted requests unchecked because webhook
            {{ $labels.webhook }} failed ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogwebhookfailingopen

      # The "webhook" of the scheduler and the controller manager is the apiserver itself.
      - alert: KubelogWebhookFailing
        expr: |
          sum by (cluster, instance, kind, webhook, reason) (
            increase(kubelog_webhook_failures_total{job="kubelog-exporter", kind!="admission", webhook!="apiserver"}[5m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A conversion, authentication, authorization or audit webhook keeps failing.
          description: >-
            Calls from {{ $labels.instance }} to the {{ $labels.kind }} webhook
            {{ $labels.webhook }} keep failing ({{ $labels.reason }}).
          runbook_url: docs/runbooks.md#kubelogwebhookfailing

      - alert: KubelogWebhookOutlastingClients
        expr: |
          round(sum by (cluster, instance, webhook) (
            increase(kubelog_webhook_cancellations_total{job="kubelog-exporter"}[5m])
          )) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Clients keep giving up while an admission webhook is called.
          description: >-
            Clients of the apiserver on {{ $labels.instance }} gave up on {{ $value }} calls to
            webhook {{ $labels.webhook }} in 5 minutes.
          runbook_url: docs/runbooks.md#kubelogwebhookoutlastingclients
