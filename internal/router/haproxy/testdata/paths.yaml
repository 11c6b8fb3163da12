# Each type of path, and text that must stay one word of haproxy.cfg.
ingresses:
  - ref: web/shop
    rules:
      - host: Shop.home.example
        paths: [Exact /login, Prefix /app/, "ImplementationSpecific /api/v1?/(.*)", 'Exact /a b"#%2Fc', Prefix no-slash]
      - host: bad..home.example
