import java.util.HexFormat;
import java.util.Scanner;
import org.bouncycastle.crypto.fpe.FPEFF1Engine;
import org.bouncycastle.crypto.params.FPEParameters;
import org.bouncycastle.crypto.params.KeyParameter;

/** Bouncy Castle's FF1. Reads "radix,key,tweak,digits" in hex, a byte to a digit; writes digits. */
public class Ff1Oracle {
    public static void main(String[] arguments) {
        HexFormat hex = HexFormat.of();
        Scanner input = new Scanner(System.in);
        while (input.hasNextLine()) {
            String[] fields = input.nextLine().split(",");
            KeyParameter key = new KeyParameter(hex.parseHex(fields[1]));
            FPEFF1Engine engine = new FPEFF1Engine();
            engine.init(
                true, new FPEParameters(key, Integer.parseInt(fields[0]), hex.parseHex(fields[2])));

            byte[] digits = hex.parseHex(fields[3]);
            engine.processBlock(digits, 0, digits.length, digits, 0);
            System.out.println(hex.formatHex(digits));
        }
    }
}
