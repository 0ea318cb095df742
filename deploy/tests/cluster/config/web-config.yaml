tls_server_config:
  cert_file: tls.crt
  key_file: tls.key
  client_auth_type: RequireAndVerifyClientCert
  client_ca_file: ca.crt
basic_auth_users:
  # The password is "example".
  prometheus: $2b$04$XpyPHdAOFL45/UUUtV4ggOffsxZn7TXDzVla2gj8Bl2B5OsnaNLVu
