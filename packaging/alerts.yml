# Prometheus rules to start from.
groups:
  - name: shiponce
    rules:
      - alert: ShipmentsNeedAPerson
        expr: max by (reason) (shiponce_orders_needing_attention) > 0 or sum(increase(shiponce_rechecks_abandoned_total[1h])) > 0
        for: 10m
      - alert: AManifestNeedsAPerson
        expr: max(shiponce_manifests_unknown) > 0
      - alert: WebhooksAreNotHeard
        expr: max(shiponce_webhook_failing) == 1 or sum(increase(shiponce_webhooks_abandoned_total[1h])) > 0
        for: 10m
      - alert: DoubtIsNotSettling
        expr: max(shiponce_orders_in_doubt) > 0
        for: 1h
      - alert: ShipmentsAreNotMoving
        expr: max(shiponce_oldest_due_order_age_seconds) > 600 or min(shiponce_database_up) == 0 or absent(shiponce_database_up) or sum(increase(shiponce_panics_total[15m])) > 0
        for: 5m
      - alert: StoreIsNotRead
        expr: min by (store) (shiponce_store_up) == 0
        for: 15m
      - alert: CarrierIsFailing
        expr: max by (breaker) (shiponce_breaker_open) == 1 or max by (account) (shiponce_account_state{state="slowed"}) == 1
        for: 5m
