// Parts of the library outside java.base's core, found through service loaders, resource bundles and reflection.
// @skip xcomp: it would compile thousands of methods to run each once
// @stress-every 4m
package library;

import static support.Show.show;

import java.io.*;
import java.security.*;
import java.util.*;
import java.util.logging.*;
import java.util.random.RandomGeneratorFactory;
import javax.crypto.Cipher;
import javax.crypto.spec.*;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.xml.sax.InputSource;

public class Services {
    public static void main(String[] args) throws Exception {
        byte[] message = "attack at dawn".repeat(99).getBytes();
        for (String algorithm : List.of("MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256")) {
            show(algorithm, Base64.getEncoder().encodeToString(MessageDigest.getInstance(algorithm).digest(message)));
        }
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(message, 0, 16, "AES"), new GCMParameterSpec(128, new byte[12]));
        show("AES", Arrays.hashCode(cipher.doFinal(message)));
        show("random UUID", UUID.randomUUID().version());
        show("generator", RandomGeneratorFactory.of("L64X128MixRandom").create(5).nextLong());

        InputSource xml = new InputSource(new StringReader("<a><b n='2'>x</b><b n='5'>&lt;y</b></a>"));
        var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(xml);
        show("XPath", XPathFactory.newInstance().newXPath().evaluate("concat(sum(//@n), /a/b[2])", document));

        Logger logger = Logger.getLogger("test");
        logger.setFilter(record -> {
            show("logged from", record.getSourceClassName() + "." + record.getSourceMethodName());
            return false;
        });
        logger.warning("who calls?");
        show("bean", Arrays.stream(java.beans.Introspector.getBeanInfo(Locale.Builder.class).getPropertyDescriptors())
                .map(java.beans.PropertyDescriptor::getName).toList());
    }
}
