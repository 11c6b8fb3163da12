<?xml version="1.0"?>
<pfsense>
	<system>
		<hostname>fw</hostname>
		<domain>home.example</domain>
	</system>
	<interfaces>
		<lan>
			<ipaddr>192.0.2.1</ipaddr>
		</lan>
	</interfaces>
	<unbound>
		<enable></enable>
		<regdhcpstatic></regdhcpstatic>
		<hosts>
			<host>app</host>
			<domain>home.example</domain>
			<ip>192.0.2.1,2001:db8::1</ip>
			<descr><![CDATA[portico/v1 owner=homelab target=pfsense for=Ingress/shop/app]]></descr>
			<aliases></aliases>
		</hosts>
		<hosts>
			<host>long</host>
			<domain>home.example</domain>
			<ip>192.0.2.2</ip>
			<descr><![CDATA[portico/v1 owner=homelab target=pfsense for=Service/shop/a-name-that-is-so-long-that-its-mark-fits-in-no-comment]]></descr>
			<aliases></aliases>
		</hosts>
	</unbound>
	<dnsmasq>
		<enable></enable>
		<regdhcpstatic></regdhcpstatic>
		<port>15002</port>
	</dnsmasq>
	<installedpackages>
		<haproxy>
			<enable></enable>
			<maxconn>1000</maxconn>
			<ha_backends>
				<item>
					<a_extaddr>
						<item>
							<extaddr>lan_ipv4</extaddr>
							<extaddr_port>80</extaddr_port>
						</item>
					</a_extaddr>
					<descr><![CDATA[portico/v1 owner=homelab target=firewall for=ConfigMap/ingress/haproxy item=http-80 -- The LAN side]]></descr>
					<name>http-80</name>
					<portico_fields>a_extaddr descr name status type</portico_fields>
					<status>active</status>
					<type>http</type>
				</item>
				<item>
					<a_actionitems>
						<item>
							<acl>http-80-shop-app-homelab-rule-0</acl>
							<action>use_backend</action>
							<use_backendbackend>traefik</use_backendbackend>
						</item>
					</a_actionitems>
					<descr><![CDATA[portico/v1 owner=homelab target=firewall for=Ingress/shop/app item=http-80-shop-app-homelab]]></descr>
					<ha_acls>
						<item>
							<expression>custom</expression>
							<name>http-80-shop-app-homelab-rule-0</name>
							<value>req.fhdr(host) -m reg -i ^app[.]home[.]example[.]?(:[0-9]+)?$</value>
						</item>
					</ha_acls>
					<name>http-80-shop-app-homelab</name>
					<portico_fields>a_actionitems ha_acls name portico_hosts primary_frontend secondary status</portico_fields>
					<portico_hosts>app.home.example</portico_hosts>
					<primary_frontend>http-80</primary_frontend>
					<secondary>yes</secondary>
					<status>active</status>
				</item>
			</ha_backends>
			<ha_pools>
				<item>
					<descr><![CDATA[portico/v1 owner=homelab target=firewall for=ConfigMap/ingress/haproxy item=traefik]]></descr>
					<ha_servers>
						<item>
							<address>192.0.2.10</address>
							<name>one</name>
							<port>80</port>
							<status>active</status>
						</item>
					</ha_servers>
					<name>traefik</name>
					<portico_fields>ha_servers name</portico_fields>
				</item>
			</ha_pools>
		</haproxy>
		<frr>
			<config>
				<enable>on</enable>
			</config>
		</frr>
		<frrbgp>
			<config>
				<enable>on</enable>
				<asnum>64500</asnum>
			</config>
		</frrbgp>
		<frrbgpneighbors>
			<config>
				<asnum>64512</asnum>
				<peer>metallb</peer>
			</config>
			<config>
				<descr><![CDATA[portico/v1 owner=homelab target=firewall for=Node/gone item=192.0.2.22]]></descr>
				<peer>192.0.2.22</peer>
				<peergroup>metallb</peergroup>
				<portico_fields>peer peergroup sendcommunity</portico_fields>
				<sendcommunity>disabled</sendcommunity>
			</config>
			<config>
				<descr><![CDATA[portico/v1 owner=homelab target=firewall for=Node/one item=192.0.2.21]]></descr>
				<peer>192.0.2.21</peer>
				<peergroup>metallb</peergroup>
				<portico_fields>peer peergroup sendcommunity</portico_fields>
				<sendcommunity>disabled</sendcommunity>
			</config>
		</frrbgpneighbors>
	</installedpackages>
	<revision>
		<time>1798714620</time>
		<description><![CDATA[Portico: 3 changes in HAProxy]]></description>
	</revision>
</pfsense>
