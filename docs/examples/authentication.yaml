# An API behind OAuth2 and mutual TLS. Each file can be rotated while reseek runs.
kafka:
  brokers: [kafka:9092]
connectors:
  orders:
    topics: [orders]
    http:
      url: https://api.example.com/orders
      tls:
        ca_file: ca.pem
        cert_file: client.pem
        key_file: client.key
      auth:
        oauth2:
          token_url: https://login.example.com/oauth/token
          client_id: reseek
          client_secret_file: client-secret.txt
          scopes: [orders.write]
          params:
            audience: https://api.example.com
