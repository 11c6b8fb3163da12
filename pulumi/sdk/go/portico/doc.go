// The way into a Kubernetes cluster: DNS names, routers, exposure policy, and ingress controllers that run Traefik or the Kubernetes community's ingress-nginx, which is not F5's NGINX Ingress Controller.
package portico
