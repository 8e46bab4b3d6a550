# Name your brokers, topics and target, and then:
#
#   reseek check -c /etc/reseek/reseek.yaml
#   systemctl enable --now reseek
#
# Anyone can read this file. Put secrets in /etc/default/reseek, or in files
# that only the group reseek can read.

kafka:
  brokers: [localhost:9092]

#connectors:
#  orders:
#    topics: [orders]
#    http:
#      url: http://localhost:8080/orders
