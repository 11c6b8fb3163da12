module example.com/ingress

go 1.26.0
